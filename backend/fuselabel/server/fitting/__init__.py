"""Cuboids fitted to the points under a click."""
