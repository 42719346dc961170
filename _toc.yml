format: jb-book
root: book/index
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
      - file: notebooks/reject-option
  - caption: In practice
    numbered: 1
    chapters:
      - file: notebooks/own-corpus
  - caption: Reference
    chapters:
      - file: book/reference/evaluate
      - file: book/reference/selection
      - file: book/reference/pack
      - file: book/reference/corpora
      - file: book/reference/manifests
      - file: book/reference/encoders
      - file: book/reference/fine-tuning
      - file: book/reference/subspace-and-ensemble
      - file: book/reference/adaptation-and-rejection
      - file: book/reference/models
      - file: book/reference/scaling
      - file: book/reference/building
      - file: book/reference/speed
      - file: book/glossary
      - file: book/bibliography
