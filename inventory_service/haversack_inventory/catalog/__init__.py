"""The catalog: the model that a pack is checked against, and the form that Lua is given."""
