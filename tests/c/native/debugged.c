/* A debugger stops at the marked line, and reads each kind of variable. */
int shared;
static int counter = 30;

int add(int amount) {
  counter += amount;
  return counter + shared; /* stop */
}

int main(void) {
  shared = 700;
  return add(4) - 734;
}
