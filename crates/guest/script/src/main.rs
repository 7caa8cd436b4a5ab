#![no_std]
#![no_main]

scratchkit_bare::entry!(scratchkit_script::main);
