book_path: book.csv
