title: Corpus Bias in Speech Emotion Recognition
author: The sercomp authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [.venv, _build]
# Papermill has executed the chapters already; see `sercomp book`.
execute:
  execute_notebooks: "off"
  stderr_output: remove-warn
# To turn on the Colab and Binder buttons, add: repository: {url: https://github.com/OWNER/NAME}
bibtex_bibfiles: [book/references.bib]
parse:
  myst_enable_extensions: [attrs_block, colon_fence, deflist, dollarmath]
html:
  home_page_in_navbar: true
sphinx:
  recursive_update: true
  config:
    # Listed in full to leave out sphinx_thebe, which we do not use and whose script fails on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline # Equations render with no network.
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_multitoc_numbering
      - sphinx_togglebutton
      - sphinxarg.ext
      - sphinxcontrib.bibtex
    # The sidebar has the search box already.
    html_theme_options: {navbar_persistent: []}
    autodoc_typehints: none
    autodoc_member_order: bysource
    default_role: code
    myst_ref_domains: [std]
    napoleon_use_ivar: true
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    html_static_path: [book/static]
    html_css_files: [book.css]
    nb_render_markdown_format: myst
    nb_merge_streams: true
