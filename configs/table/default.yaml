competition: table
