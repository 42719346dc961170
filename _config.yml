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
  # The last one renders equations with no network.
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinxarg.ext, sphinx-mathjax-offline]
  config:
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
