"""From a title, as people type it or as another site exports it, to a movie."""
