"""Tables in, candidates out: one file per retriever."""
