"""Finds the images that items name, and checks them before anything is stored."""
