"""Factor graphs, each in the layout that shows its idea."""
