// runner MODULE BUFFER...
//
// Runs one workgroup of a compute shader on a Vulkan device that is a CPU. Each BUFFER is integers with
// spaces between them, and is bound in set 0 at its position. Afterwards each is printed as one line.
// Robust buffer access stays off, so only the shader keeps an index in range.

#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

enum { MAX_BUFFERS = 8, MAX_DEVICES = 16, MAX_WORDS = 1 << 16 };
static const uint64_t TIMEOUT_NS = 30ull * 1000 * 1000 * 1000;

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) ((call) == VK_SUCCESS ? (void)0 : fail(#call " failed"))

typedef struct {
    VkDescriptorBufferInfo descriptor;
    int32_t *words;
    size_t count;
} Buffer;

static VkPhysicalDevice physical;
static VkDevice device;

static void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    _Exit(1);
}

static void open_device(void) {
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    VkInstance instance;
    VkPhysicalDevice all[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (vkCreateInstance(&instance_info, NULL, &instance) < 0 ||
        vkEnumeratePhysicalDevices(instance, &count, all) < 0)
        count = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(all[i], &properties);
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) physical = all[i];
    }
    if (!physical) fail("software Vulkan is missing; install the package mesa-vulkan-drivers");

    float priority = 1;
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &priority};
    VkPhysicalDeviceFeatures features = {.shaderInt64 = VK_TRUE, .shaderInt16 = VK_TRUE};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                               .pEnabledFeatures = &features};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

// The software device has one type of memory, which the host sees.
static Buffer make_buffer(const char *text) {
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = 4 * MAX_WORDS,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    Buffer buffer = {0};
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer.descriptor.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.descriptor.buffer, &needs);
    VkMemoryAllocateInfo allocation = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &allocation, NULL, &memory));
    CHECK(vkBindBufferMemory(device, buffer.descriptor.buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&buffer.words));
    for (char *end; buffer.count < MAX_WORDS; text = end) {
        long word = strtol(text, &end, 10);
        if (end == text) break;
        buffer.words[buffer.count++] = (int32_t)word;
    }
    buffer.descriptor.range = 4 * buffer.count;
    return buffer;
}

static VkDescriptorSetLayout make_set_layout(uint32_t count) {
    VkDescriptorSetLayoutBinding bindings[MAX_BUFFERS];
    for (uint32_t i = 0; i < count; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = count,
                                            .pBindings = bindings};
    VkDescriptorSetLayout layout;
    CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &layout));
    return layout;
}

static VkDescriptorSet make_set(VkDescriptorSetLayout layout, const Buffer *buffers, uint32_t count) {
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count};
    VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, .poolSizeCount = 1,
                                       .pPoolSizes = &size};
    VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1,
                                        .pSetLayouts = &layout};
    VkDescriptorSet set;
    CHECK(vkCreateDescriptorPool(device, &pool, NULL, &info.descriptorPool));
    CHECK(vkAllocateDescriptorSets(device, &info, &set));
    for (uint32_t i = 0; i < count; i++) {
        VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, .dstBinding = i, .descriptorCount = 1,
                                      .descriptorType = size.type, .pBufferInfo = &buffers[i].descriptor};
        vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
    return set;
}

static VkPipeline make_pipeline(const char *path, VkPipelineLayout layout) {
    static uint32_t code[MAX_WORDS];
    FILE *file = fopen(path, "rb");
    if (!file) fail("cannot read the module");
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .pCode = code,
                                       .codeSize = fread(code, 1, sizeof code, file)};
    if (!feof(file)) fail("the module is too large");
    /* Specialisation constant 0 is 3, whatever its default. */
    static const int32_t three = 3;
    VkSpecializationMapEntry entry = {.size = sizeof three};
    VkSpecializationInfo constants = {1, &entry, sizeof three, &three};
    VkComputePipelineCreateInfo info = {
        TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
                  .pSpecializationInfo = &constants}};
    VkPipeline pipeline;
    CHECK(vkCreateShaderModule(device, &module, NULL, &info.stage.module));
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

static VkCommandBuffer record(VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set) {
    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO)};
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO)};
    VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    VkCommandBuffer commands;
    CHECK(vkCreateCommandPool(device, &pool, NULL, &info.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier,
                         0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static void submit(VkCommandBuffer commands) {
    VkFenceCreateInfo fence_info = {TYPE(FENCE_CREATE_INFO)};
    VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    VkFence fence;
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkCreateFence(device, &fence_info, NULL, &fence));
    CHECK(vkQueueSubmit(queue, 1, &info, fence));
    if (vkWaitForFences(device, 1, &fence, VK_TRUE, TIMEOUT_NS) != VK_SUCCESS) fail("the shader does not end");
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 2 + MAX_BUFFERS) fail("usage: runner MODULE BUFFER...");
    uint32_t count = argc - 2;
    open_device();
    Buffer buffers[MAX_BUFFERS];
    for (uint32_t i = 0; i < count; i++) buffers[i] = make_buffer(argv[2 + i]);
    VkDescriptorSetLayout set_layout = make_set_layout(count);
    VkPipelineLayoutCreateInfo info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                       .pSetLayouts = &set_layout};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));
    submit(record(make_pipeline(argv[1], layout), layout, make_set(set_layout, buffers, count)));
    for (uint32_t i = 0; i < count; i++)
        for (size_t word = 0; word < buffers[i].count; word++)
            printf("%d%c", buffers[i].words[word], word + 1 < buffers[i].count ? ' ' : '\n');
}
