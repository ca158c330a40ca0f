from reelrank.cli import main

main(prog_name="reelrank")
