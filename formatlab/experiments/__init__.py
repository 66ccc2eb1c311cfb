"""Sampling the data, planning the matrix and measuring it. Yields `Results`."""
