// SPDX-License-Identifier: GPL-2.0-only
namespace shapes
{
template <typename A, typename B> struct pair {
	int operator<<(int bits)
	{
		return bits;
	}
};
template struct pair<int, char>;
}

extern "C" {
void old_rust() __asm__("_ZN4core3fmt5write17h0123456789abcdefE");
void new_rust() __asm__("_RNvNtCs1234_7mycrate3foo3bar");
void not_mangled() __asm__("_Zebra");

void old_rust()
{
}

void new_rust()
{
}

void not_mangled()
{
}
}

int main()
{
	delete new volatile int;
}
