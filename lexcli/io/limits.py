"""The documented limits on input, all far above real use."""

MAX_LINE_LENGTH = 10_000_000  # characters in a line or an XML sentence
MAX_DOCUMENT_LENGTH = 20_000_000  # characters of HTML or Markdown, which are parsed in memory
MAX_ROW_LINE_COUNT = 200  # lines that a quoted field may span
MAX_SENTENCE_TOKEN_COUNT = 100_000  # in CoNLL-U
MAX_NESTING_DEPTH = 100  # levels of XML or JSON nesting
MAX_WORKBOOK_SIZE = 500_000_000  # bytes of an .xlsx file after decompression
MAX_COMPRESSION_RATIO = 100  # of a workbook that expands to more than MAX_UNCHECKED_WORKBOOK_SIZE
MAX_UNCHECKED_WORKBOOK_SIZE = 10_000_000
MAX_SHEET_ROW_COUNT = 1_048_576  # Excel's own limit
MAX_COLUMN_COUNT = 2_000  # in a table that is read or written
MAX_SYNONYM_TERM_COUNT = 200  # in a line of a Solr synonyms file, which then has 19,900 pairs
MAX_INVENTORY_SENSE_COUNT = 200_000  # in one file
MAX_INVENTORY_FIELD_LENGTH = 10_000  # characters in a gloss or an example
MAX_LEMMA_LENGTH = 80  # characters, in an inventory
