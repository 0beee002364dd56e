"""What the recipes share: clips, splits, fitting, calibration and export."""
