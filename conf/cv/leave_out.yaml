# A fold for each value of a table's column, such as a site or a scanner.
kind: leave_out
column: ???
