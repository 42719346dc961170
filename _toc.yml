format: jb-book
root: notebooks/index
parts:
  - caption: The problem
    numbered: 1
    chapters:
      - file: notebooks/corpora
      - file: notebooks/corpus-bias
      - file: notebooks/protocol
  - caption: The method
    numbered: 1
    chapters:
      - file: notebooks/features
      - file: notebooks/fine-tuning
      - file: notebooks/fitness
      - file: notebooks/search
  - caption: The baselines
    numbered: 1
    chapters:
      - file: notebooks/all-features
      - file: notebooks/standard-selection
      - file: notebooks/dann
      - file: notebooks/fstsl
      - file: notebooks/ensemble-selection
      - file: notebooks/supervised-adaptation
  - caption: The verdict
    numbered: 1
    chapters:
      - file: notebooks/results
      - file: notebooks/verdict
      - file: notebooks/nuisance
      - file: notebooks/noise
      - file: notebooks/reject-option
      - file: notebooks/what-works
      - file: notebooks/safe-adaptation
  - caption: In practice
    numbered: 1
    chapters:
      - file: notebooks/own-corpus
      - file: notebooks/limits
  - caption: Appendices
    chapters:
      - file: book/teaching
      - file: book/departures
      - file: book/glossary
      - file: book/bibliography
  - caption: Reference
    chapters:
      - file: book/reference/evaluate
      - file: book/reference/selection
      - file: book/reference/recipes
      - file: book/reference/pack
      - file: book/reference/corpora
      - file: book/reference/manifests
      - file: book/reference/encoders
      - file: book/reference/fine-tuning
      - file: book/reference/subspace-and-ensemble
      - file: book/reference/adaptation-and-rejection
      - file: book/reference/predict
      - file: book/reference/models
      - file: book/reference/copies
      - file: book/reference/scaling
      - file: book/reference/building
      - file: book/reference/speed
      - file: book/reference/commands
      - file: book/reference/api
