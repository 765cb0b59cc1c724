-- Carries out a plan that replay.py has written, inside MAME.
--
-- Keys go straight into what the CPU reads, because MAME takes its own inputs only once a frame.

local plan = dofile(os.getenv("PLAN"))
local machine = manager.machine
local cpu, screen = machine.devices[plan.cpu], machine.screens[":screen"]
local memory = cpu.spaces["program"]
local held = {}
taps = {} -- global, or they would be collected

-- The blue of each pen becomes its number.
if plan.palette then
  local palette = machine.palettes[plan.palette]
  for pen = 0, palette.entries - 1 do palette:set_pen_color(pen, 0, 0, pen) end
end
if plan.rows then
  local items = machine.devices[":screen"].items
  emu.item(items["0/m_visarea.min_y"]):write(0, plan.rows[1])
  emu.item(items["0/m_visarea.max_y"]):write(0, plan.rows[2])
end

local function save(path, contents)
  assert(io.open(path, "wb")):write(contents):close()
end

local at_frame_end = false

local function wait_for(event, times)
  for _ = 1, times do
    while coroutine.yield() ~= event do end
    at_frame_end = event == "frame"
  end
end

local verbs = {
  arrive = function(step) wait_for(step.address, step.times) end,
  frames = function(step) wait_for("frame", step.count) end,
  hold = function(step) held = step.keys end,
  poke = function(step)
    for index, byte in ipairs(step.bytes) do memory:write_u8(step.address + index - 1, byte) end
  end,
  capture = function(step)
    wait_for("frame", at_frame_end and 1 or 2)
    save(step.file, (machine.video:snapshot_pixels()))
  end,
  clock = function(step) save(step.file, os.clock()) end,
}

local steps = coroutine.create(function()
  for _, step in ipairs(plan.steps) do verbs[step.verb](step) end
  machine:exit()
end)

local function tell(event)
  if coroutine.status(steps) ~= "suspended" then return end
  local ok, message = coroutine.resume(steps, event)
  if not ok then
    io.stderr:write(message, "\n")
    machine:exit()
  end
end

local function tap(space, first, last, action)
  taps[#taps + 1] = space:install_read_tap(first, last, "replay" .. #taps, action)
end

for _, address in ipairs(plan.addresses) do
  local fetched = address + plan.fetch_offset
  tap(cpu.spaces["opcodes"] or memory, fetched, fetched, function()
    if cpu.state["CURPC"].value == address then tell(address) end
  end)
end

for _, port in ipairs(plan.ports) do
  tap(cpu.spaces[port.space], port.first, port.last, function(address, data)
    for _, key in ipairs(held) do
      if address & key.mask == key.address then data = data & ~key.low | key.high end
    end
    return data
  end)
end

emu.register_frame_done(function() tell("frame") end)
tell("start")
