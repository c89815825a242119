// Needs comdats, constructors by priority, destructors, vtables and much of libc++.
#include <iostream>
#include <map>
#include <sstream>

struct Noisy {
  const char *name;
  explicit Noisy(const char *name) : name(name) { std::cout << '+' << name << ' '; }
  virtual ~Noisy() { std::cout << '-' << name << ' '; }
};
struct Noisier : Noisy {
  using Noisy::Noisy;
};

Noisier late("late");
Noisy early __attribute__((init_priority(200)))("early");

int main() {
  std::map<std::string, double> prices{{"tea", 1.5}, {"cake", 3}};
  std::ostringstream line;
  for (auto &[name, price] : prices) line << name << '=' << price << ' ';
  for (Noisy *noisy : {&early, static_cast<Noisy *>(&late)}) line << !!dynamic_cast<Noisier *>(noisy) << ' ';
  std::cout << line.str();
}
