"""The features that version 1.0 gave a table. They are frozen: weights saved then refer to them."""
