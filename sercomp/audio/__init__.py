"""From a file to the 16 kHz mono speech that an encoder hears."""
