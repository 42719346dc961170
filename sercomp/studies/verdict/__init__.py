"""Studies that judge the proposed method, and find where it fails."""
