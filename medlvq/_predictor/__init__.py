"""The fitted model: frozen data, and all that prediction, files, plots and the command need."""
