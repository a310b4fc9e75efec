"""The decision log: records, their evidence, costing and reviews."""
