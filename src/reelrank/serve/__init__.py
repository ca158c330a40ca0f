"""`reelrank serve`: a fitted model over HTTP, and a page to try it on."""
