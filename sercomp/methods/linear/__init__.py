"""The least-squares SVM, and the linear algebra and calibration that other methods share."""
