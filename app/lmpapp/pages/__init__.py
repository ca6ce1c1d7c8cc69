"""The pages of the app, each a layout of components."""
