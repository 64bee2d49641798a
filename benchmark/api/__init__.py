"""The library: one module for each command, without any printing."""
