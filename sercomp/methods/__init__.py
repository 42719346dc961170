"""Methods: scikit-learn estimators on arrays. `sercomp.methods.contract` says what they may ask for."""
