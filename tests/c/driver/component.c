// Uses arguments, a variable and a file, around a heap that covers the first memory and grows past it.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
  for (int block = 0; block < 1000; block++) {
    volatile char *memory = malloc(1000);
    for (int byte = 0; byte < 1000; byte++) memory[byte] = -1;
  }
  FILE *file = fopen("factor.h", "r");
  char word[8] = "none";
  if (file) fscanf(file, "%7s", word);
  printf("%s %s %s", words[count - 1], getenv("NAME"), word);
  return !file;
}
