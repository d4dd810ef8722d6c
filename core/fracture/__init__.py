"""Cuts a mesh into chunks, and finds how they hold together."""
