"""Python source as the engine reads it: files, their syntax and scopes, and what their imports find."""
