"""What the classical detectors share: region proposals, features, boosted classifiers and grouping."""
