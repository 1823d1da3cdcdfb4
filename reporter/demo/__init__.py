"""Simulated runs, and a tour of every report made from them."""
