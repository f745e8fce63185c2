/* Bochs scales the short displacement of an EVEX vpinsrb wrongly, and so reads another byte than a
 * processor does. This has the assembler write long ones. */
__asm__(".macro vpinsrb operands:vararg\n"
        "{disp32} vpinsrb \\operands\n"
        ".endm");
