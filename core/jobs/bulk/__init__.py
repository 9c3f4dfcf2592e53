"""Extraction at the scale of PubMed: the inputs are divided into shards, which Ray workers process."""
