"""PBS Pro, OpenPBS and Torque: their accounting logs."""
