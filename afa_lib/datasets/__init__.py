"""Tables: the bundled sets, users' files, prices, integer codes and discretisation."""
