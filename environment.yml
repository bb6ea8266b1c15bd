# conda env create -f environment.yml && conda activate hmmlit && make book VENV=$CONDA_PREFIX
# NumPy is pinned as in requirements.txt, because its random streams may change between releases.
name: hmmlit
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - make
  - joblib=1.6.0
  - matplotlib-base=3.11.2
  - numba=0.68
  - numpy=2.4.6
  - pandas=3
  - pillow
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - seaborn-base=0.13.2
  - tqdm
  # The book
  - distributed
  - flit-core>=3.12,<5
  - hmmlearn=0.3.3
  - jupyter-book=1.0.4.post1
  - jupyter_client>=8.10
  - jupyterlab
  - jupytext
  - myst-nb=1.4.0
  # The tests
  - hypothesis
  - mpmath=1.4.1
  - nbval=0.11.0
  - pytest
  - pytest-xdist
  - pip
  - pip:
      - sphinx-codeautolink==0.20.0
      - sphinx-exercise==1.2.1
      - sphinx-mathjax-offline==0.0.2
      - sphinx-proof==0.4.1
      - -e .[datasets]
