"""Draw training and validation files from several data sets, and vary their rows."""
