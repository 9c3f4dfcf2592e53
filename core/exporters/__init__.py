"""Writers of network file formats."""
