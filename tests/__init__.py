# tweet-preprocessor installs a package named `tests`, which would win over a bare folder.
