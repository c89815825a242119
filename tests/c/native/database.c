/* Works on an SQLite database in the file that it is given, with the locks and threads of the host. */
#include <stdio.h>

#include "sqlite3.h"

static const char SCRIPT[] =
    "PRAGMA journal_mode = WAL; PRAGMA threads = 2; PRAGMA cache_size = 10;"
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INT, amount REAL, note TEXT);"
    "WITH RECURSIVE n(i, r) AS (SELECT 1, 7 UNION ALL"
    "    SELECT i + 1, r * 48271 % 2147483647 FROM n WHERE i < 30000)"
    "  INSERT INTO sale SELECT i, r % 20, r % 9991 / 100.0, hex(r) FROM n;"
    "CREATE INDEX by_note ON sale(note);"
    "BEGIN; DELETE FROM sale WHERE id % 7 = 0; UPDATE sale SET amount = amount * 1.07; COMMIT;"
    "SELECT customer, avg(amount), max(note), rank() OVER (ORDER BY count(*)) FROM sale GROUP BY 1;"
    "SELECT json_object('day', date(2458849.5 + id)) FROM sale WHERE note LIKE '3131313%' LIMIT 5;"
    "PRAGMA integrity_check";

static int print_row(void *context, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++) printf("%s%c", values[i], i + 1 < columns ? '|' : '\n');
  return 0;
}

int main(int argc, char **argv) {
  sqlite3 *db;
  remove(argv[1]);
  if (sqlite3_open(argv[1], &db) || sqlite3_exec(db, SCRIPT, print_row, NULL, NULL)) {
    fprintf(stderr, "%s\n", sqlite3_errmsg(db));
    return 1;
  }
  return sqlite3_close(db);
}
