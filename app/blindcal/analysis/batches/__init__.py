"""What a calibrated judge says of a new batch, and whether it still errs as before."""
