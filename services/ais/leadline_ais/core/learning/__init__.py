"""Fitting and scoring a classifier. Only this package imports LightGBM, gensim and scikit-optimize."""
