name: sercomp
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .[book,dev,lab]
