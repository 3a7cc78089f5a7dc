# From the checkout: conda env create -f environment.yml && conda activate afa && afa reproduce
# conda provides Python; the packages are those of `make`, at the versions that made the stored results.
name: afa
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
