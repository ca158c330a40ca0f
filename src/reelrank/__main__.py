from reelrank.cli import run

run()
