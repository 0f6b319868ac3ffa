"""Metropolis-Hastings over partitions and attribute values."""
