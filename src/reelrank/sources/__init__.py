"""Files in, staging tables out: layouts, downloads and synthetic data."""

SYNTHETIC_MARKER = "SYNTHETIC.txt"  # `synth` writes it, and `locate` looks for it
