"""Scalar expressions and their calculus: the language that models, joints and the system share."""
